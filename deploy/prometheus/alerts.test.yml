# promtool test rules alerts.test.yml
#
# Each case checks a quiet moment before the one at which its alert fires.
rule_files: [postgres-disk.yml, alerts.yml]
evaluation_interval: 1m
tests:
  - name: a service with only a standby, or gone altogether, is down
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="dealer", instance="d0"}', values: 1x60}
      - {series: 'croupier_ready{service="dealer", instance="d1"}', values: 0x60}
      - {series: 'croupier_ready{service="wallet", instance="w0"}', values: 1x4 0x55}
      - {series: 'croupier_ready{service="wallet", instance="w1"}', values: 0x60}
      - {series: 'croupier_ready{service="auditor", instance="a"}', values: 1x60}
      - {series: 'croupier_ready{service="evaluator", instance="e"}', values: 1x60}
      - {series: 'croupier_ready{service="console", instance="c"}', values: 1x4 stale}
    alert_rule_test:
      - {alertname: ServiceDown, eval_time: 4m, exp_alerts: []}
      - alertname: ServiceDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, service: wallet}
            exp_annotations:
              summary: "No wallet is ready"
              runbook: docs/monitoring.md#servicedown
          - exp_labels: {severity: critical, service: console}
            exp_annotations:
              summary: "No console is ready"
              runbook: docs/monitoring.md#servicedown

  - name: one lock-out is a forgotten PIN, and several are somebody guessing
    interval: 1m
    input_series:
      - {series: 'croupier_security_events_total{kind="locked_out"}', values: 0x9 1x19 6x9}
      - {series: 'croupier_security_events_total{kind="token_refused"}', values: 0+9x39}
    alert_rule_test:
      - {alertname: RepeatedLockOuts, eval_time: 20m, exp_alerts: []}
      - alertname: RepeatedLockOuts
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Several accounts were locked out by wrong PINs or passwords"
              runbook: docs/monitoring.md#repeatedlockouts

  - name: a process that stays away is down, and a restart is not
    interval: 1m
    input_series:
      - {series: 'up{job="croupier", service="dealer", instance="d0"}', values: 1 0x9}
      - {series: 'up{job="croupier", service="dealer", instance="d1"}', values: 1 0 0 1x7}
    alert_rule_test:
      - {alertname: ProcessDown, eval_time: 3m, exp_alerts: []}
      - alertname: ProcessDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: croupier, service: dealer, instance: d0}
            exp_annotations:
              summary: "The dealer at d0 does not answer"
              runbook: docs/monitoring.md#processdown

  - name: a service stops reading the control log
    interval: 1m
    input_series:
      - series: 'croupier_control_read_timestamp_seconds{service="wallet", instance="w"}'
        values: 0+60x4 240x9
      - series: 'croupier_control_read_timestamp_seconds{service="dealer", instance="d"}'
        values: 0+60x14
    alert_rule_test:
      - {alertname: DatabaseUnreachable, eval_time: 4m, exp_alerts: []}
      - alertname: DatabaseUnreachable
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, service: wallet, instance: w}
            exp_annotations:
              summary: "The wallet at w cannot read from Postgres"
              runbook: docs/monitoring.md#databaseunreachable

  - name: a slow clock is not taken for a lost database, and a fast one hides none
    interval: 10s
    input_series:
      - {series: 'croupier_ready{service="wallet", instance="w"}', values: 1x600}
      - series: 'croupier_control_read_timestamp_seconds{service="wallet", instance="w"}'
        values: 0+10x360 10+10x100
      - series: 'croupier_settlement_read_timestamp_seconds{service="wallet", instance="w"}'
        values: 0+10x360 10+10x100
      - series: 'croupier_control_read_timestamp_seconds{service="dealer", instance="d"}'
        values: 0+10x360 99999x100
    alert_rule_test:
      - {alertname: ClockWrong, eval_time: 60m, exp_alerts: []}
      - {alertname: SettlementLag, eval_time: 66m, exp_alerts: []}
      - alertname: ClockWrong
        eval_time: 66m
        exp_alerts:
          - exp_labels: {severity: warning, service: wallet, instance: w}
            exp_annotations:
              summary: "The clock of the wallet is 1h 0m 0s out"
              runbook: docs/monitoring.md#clockwrong
      - alertname: DatabaseUnreachable
        eval_time: 66m
        exp_alerts:
          - exp_labels: {severity: critical, service: dealer, instance: d}
            exp_annotations:
              summary: "The dealer at d cannot read from Postgres"
              runbook: docs/monitoring.md#databaseunreachable

  - name: faults go on, where a single one passes
    interval: 1m
    input_series:
      - {series: 'croupier_call_faults_total{service="wallet", instance="w"}', values: 0+1x20}
      - {series: 'croupier_call_faults_total{service="dealer", instance="d"}', values: 0 1x20}
    alert_rule_test:
      - {alertname: CallFaults, eval_time: 5m, exp_alerts: []}
      - alertname: CallFaults
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service: wallet}
            exp_annotations:
              summary: "Calls keep ending in a fault in the wallet"
              runbook: docs/monitoring.md#callfaults

  - name: a certificate comes within 30 days of its end
    interval: 1m
    input_series:
      - series: 'croupier_certificate_expiry_timestamp_seconds{service="wallet", instance="w"}'
        values: 2592600x30
      - series: 'croupier_certificate_expiry_timestamp_seconds{service="dealer", instance="d"}'
        values: 9000000x30
    alert_rule_test:
      - {alertname: CertificateExpiring, eval_time: 9m, exp_alerts: []}
      - alertname: CertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, service: wallet}
            exp_annotations:
              summary: "The wallet's certificate ends in 29d 23h 50m 0s"
              runbook: docs/monitoring.md#certificateexpiring

  - name: a disk is nearly full, or soon will be
    interval: 1m
    input_series:
      - {series: 'croupier_disk_free_bytes{disk="full"}', values: 500x30}
      - {series: 'croupier_disk_size_bytes{disk="full"}', values: 10000x30}
      - {series: 'croupier_disk_free_bytes{disk="filling"}', values: 4000-10x30}
      - {series: 'croupier_disk_size_bytes{disk="filling"}', values: 10000x30}
      - {series: 'croupier_disk_free_bytes{disk="steady"}', values: 2000x30}
      - {series: 'croupier_disk_size_bytes{disk="steady"}', values: 10000x30}
    alert_rule_test:
      - {alertname: DiskFilling, eval_time: 10m, exp_alerts: []}
      - alertname: DiskFilling
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, disk: full}
            exp_annotations:
              summary: "The disk of full has 5% free"
              runbook: docs/monitoring.md#diskfilling
          - exp_labels: {severity: critical, disk: filling}
            exp_annotations:
              summary: "The disk of filling has 38% free"
              runbook: docs/monitoring.md#diskfilling

  - name: Postgres's volume on a cluster fills with its tables and its write-ahead log
    interval: 1m
    input_series:
      - series: 'cnpg_pg_database_size_bytes{instance="p", datname="croupier"}'
        values: 96636764160x30
      - {series: 'cnpg_collector_pg_wal{instance="p", value="size"}', values: 5368709120x30}
    alert_rule_test:
      - {alertname: DiskFilling, eval_time: 10m, exp_alerts: []}
      - alertname: DiskFilling
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, disk: postgres}
            exp_annotations:
              summary: "The disk of postgres has 5% free"
              runbook: docs/monitoring.md#diskfilling

  - name: a table stands still
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="dealer", instance="d"}', values: 1x60}
      - {series: 'croupier_tables_stuck{service="dealer", instance="d"}', values: 0x2 2x9}
    alert_rule_test:
      - {alertname: TableStuck, eval_time: 2m, exp_alerts: []}
      - alertname: TableStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tables whose hand has stood still past every clock: 2"
              runbook: docs/monitoring.md#tablestuck

  - name: a table waits for a real card
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="dealer", instance="d"}', values: 1x60}
      - {series: 'croupier_tables_overdue{service="dealer", instance="d"}', values: 0x2 1x9}
    alert_rule_test:
      - {alertname: DealOverdue, eval_time: 2m, exp_alerts: []}
      - alertname: DealOverdue
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Tables that have waited two minutes for a real card: 1"
              runbook: docs/monitoring.md#dealoverdue

  - name: a table is quarantined
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="dealer", instance="d"}', values: 1x60}
      - {series: 'croupier_tables_quarantined{service="dealer", instance="d"}', values: 0x2 1x9}
    alert_rule_test:
      - {alertname: TableQuarantined, eval_time: 2m, exp_alerts: []}
      - alertname: TableQuarantined
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tables stopped by an error in the dealer: 1"
              runbook: docs/monitoring.md#tablequarantined

  - name: a tournament is quarantined
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="dealer", instance="d"}', values: 1x60}
      - {series: 'croupier_tournaments_quarantined{service="dealer", instance="d"}', values: 0x2 1x9}
    alert_rule_test:
      - {alertname: TournamentQuarantined, eval_time: 2m, exp_alerts: []}
      - alertname: TournamentQuarantined
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tournaments stopped by an error in the dealer: 1"
              runbook: docs/monitoring.md#tournamentquarantined

  - name: a tournament's payout is refused
    interval: 1m
    input_series:
      - {series: 'croupier_payouts_refused_total{service="wallet", instance="w"}', values: 0x2 1x90}
    alert_rule_test:
      - {alertname: PayoutRefused, eval_time: 2m, exp_alerts: []}
      - alertname: PayoutRefused
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The wallet refused a payment that a tournament ordered
              runbook: docs/monitoring.md#payoutrefused
      - {alertname: PayoutRefused, eval_time: 70m, exp_alerts: []}

  - name: voids repeat, and rounds without bets do not count
    interval: 1m
    input_series:
      - series: 'croupier_voids_total{service="dealer", instance="d", cause="no_bets"}'
        values: 0+50x60
      - series: 'croupier_voids_total{service="dealer", instance="d", cause="supervisor"}'
        values: 0x30 1x9 4x19
    alert_rule_test:
      - {alertname: RepeatedVoids, eval_time: 39m, exp_alerts: []}
      - alertname: RepeatedVoids
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "About 4 hands were voided in 30 minutes"
              runbook: docs/monitoring.md#repeatedvoids

  - name: a relay is behind or cut off, where a burst passes
    interval: 1m
    input_series:
      - {series: 'croupier_relay_lag_entries{service="dealer", instance="d0"}', values: 0x2 5000x9}
      - {series: 'croupier_relay_connected{service="dealer", instance="d1"}', values: 1x2 0x9}
      - series: 'croupier_relay_lag_entries{service="dealer", instance="d2"}'
        values: 0 9000 0 9000 0 9000 0 9000 0
    alert_rule_test:
      - {alertname: RelayLag, eval_time: 3m, exp_alerts: []}
      - alertname: RelayLag
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, service: dealer, instance: d0}
            exp_annotations:
              summary: "The dealer at d0 is behind in publishing to NATS"
              runbook: docs/monitoring.md#relaylag
          - exp_labels: {severity: warning, service: dealer, instance: d1}
            exp_annotations:
              summary: "The dealer at d1 is behind in publishing to NATS"
              runbook: docs/monitoring.md#relaylag

  - name: the wallet falls behind
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="wallet", instance="w"}', values: 1x60}
      - series: 'croupier_settlement_lag_seconds{service="wallet", instance="w"}'
        values: 0x2 90x9
      - series: 'croupier_settlement_read_timestamp_seconds{service="wallet", instance="w"}'
        values: 0+60x12
    alert_rule_test:
      - {alertname: SettlementLag, eval_time: 2m, exp_alerts: []}
      - alertname: SettlementLag
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Settlement is 1m 30s behind"
              runbook: docs/monitoring.md#settlementlag

  - name: the wallet stops reading, as a standby never does
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="wallet", instance="w0"}', values: 1x60}
      - {series: 'croupier_ready{service="wallet", instance="w1"}', values: 0x60}
      - series: 'croupier_settlement_read_timestamp_seconds{service="wallet", instance="w0"}'
        values: 0+60x4 240x9
      - series: 'croupier_settlement_read_timestamp_seconds{service="wallet", instance="w1"}'
        values: 0x14
    alert_rule_test:
      - {alertname: SettlementLag, eval_time: 4m, exp_alerts: []}
      - alertname: SettlementLag
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Settlement is 3m 0s behind"
              runbook: docs/monitoring.md#settlementlag

  - name: a table is frozen, where a standby's old reading does not count
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="wallet", instance="w0"}', values: 1x60}
      - {series: 'croupier_ready{service="wallet", instance="w1"}', values: 0x60}
      - {series: 'croupier_frozen_tables{service="wallet", instance="w0"}', values: 0x2 1x9}
      - {series: 'croupier_frozen_tables{service="wallet", instance="w1"}', values: 3x12}
    alert_rule_test:
      - {alertname: MoneyFrozen, eval_time: 2m, exp_alerts: []}
      - alertname: MoneyFrozen
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tables whose money the wallet has frozen: 1"
              runbook: docs/monitoring.md#moneyfrozen

  - name: a win waits for half an hour
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="wallet", instance="w"}', values: 1x60}
      - {series: 'croupier_held_wins{service="wallet", instance="w"}', values: 1x40}
    alert_rule_test:
      - {alertname: WinWaiting, eval_time: 29m, exp_alerts: []}
      - alertname: WinWaiting
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Wins that wait for a supervisor: 1"
              runbook: docs/monitoring.md#winwaiting

  - name: a return stays outside its band
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="auditor", instance="a"}', values: 1x60}
      - series: 'croupier_pay_tables_outside_band{service="auditor", instance="a", side="above"}'
        values: 1x30
      - series: 'croupier_pay_tables_outside_band{service="auditor", instance="a", side="below"}'
        values: 1x5 0x25
    alert_rule_test:
      - {alertname: ReturnOutsideBand, eval_time: 10m, exp_alerts: []}
      - alertname: ReturnOutsideBand
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, side: above}
            exp_annotations:
              summary: "Pay tables with a return above its band: 1"
              runbook: docs/monitoring.md#returnoutsideband

  - name: a flagged pair alerts until its verdict, and a stalled search after three hours
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="auditor", instance="a"}', values: 1x240}
      - series: 'croupier_collusion_open_pairs{service="auditor", instance="a"}'
        values: 0x4 2x10 0x10
      - series: 'croupier_collusion_lag_seconds{service="auditor", instance="a"}'
        values: 0+60x240
    alert_rule_test:
      - {alertname: CollusionSuspected, eval_time: 3m, exp_alerts: []}
      - alertname: CollusionSuspected
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Flagged pairs of players that wait for a verdict: 2"
              runbook: docs/monitoring.md#collusionsuspected
      - {alertname: CollusionSuspected, eval_time: 20m, exp_alerts: []}
      - {alertname: CollusionLag, eval_time: 170m, exp_alerts: []}
      - alertname: CollusionLag
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The search for collusion is 3h 20m 0s behind"
              runbook: docs/monitoring.md#collusionlag

  - name: findings are open until they are acknowledged
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="auditor", instance="a0"}', values: 1x1600}
      - {series: 'croupier_ready{service="auditor", instance="a1"}', values: 0x1600}
      - {series: 'croupier_audit_findings{service="auditor", instance="a0"}', values: 0x9 2x1549 0x40}
      - {series: 'croupier_audit_findings{service="auditor", instance="a1"}', values: 3x1600}
    alert_rule_test:
      - {alertname: AuditFinding, eval_time: 5m, exp_alerts: []}
      - alertname: AuditFinding
        eval_time: 25h30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Open findings of the audit: 2"
              runbook: docs/monitoring.md#auditfinding
      - {alertname: AuditFinding, eval_time: 26h10m, exp_alerts: []}

  - name: a forged entry stops the wallet, and is set aside
    interval: 1m
    input_series:
      - {series: 'croupier_forged_entries{service="wallet", log="ledger"}', values: _x3 1x5 0x5}
      - {series: 'croupier_forged_entries{service="auditor", log="ledger"}', values: _x3 1x5 0x5}
    alert_rule_test:
      - {alertname: ForgedEntry, eval_time: 2m, exp_alerts: []}
      - alertname: ForgedEntry
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, log: ledger}
            exp_annotations:
              summary: "The log ledger has entries that no writer vouched for"
              runbook: docs/monitoring.md#forgedentry
      - {alertname: ForgedEntry, eval_time: 11m, exp_alerts: []}

  - name: forged books are found at a start, and a forged PIN later
    interval: 1m
    input_series:
      - {series: 'croupier_forged_records_total{kind="books"}', values: 1x200}
      - {series: 'croupier_forged_records_total{kind="secrets"}', values: 0x99 1x100}
    alert_rule_test:
      - alertname: ForgedRecord
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, kind: books}
            exp_annotations:
              summary: "A service found forged books in the database"
              runbook: docs/monitoring.md#forgedrecord
      - {alertname: ForgedRecord, eval_time: 90m, exp_alerts: []}
      - alertname: ForgedRecord
        eval_time: 105m
        exp_alerts:
          - exp_labels: {severity: critical, kind: secrets}
            exp_annotations:
              summary: "A service found forged secrets in the database"
              runbook: docs/monitoring.md#forgedrecord

  - name: NATS goes on refusing events
    interval: 1m
    input_series:
      - {series: 'croupier_relay_refused{service="dealer", instance="d"}', values: 0x2 1x9}
    alert_rule_test:
      - {alertname: NatsStoreFull, eval_time: 4m, exp_alerts: []}
      - alertname: NatsStoreFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, service: dealer, instance: d}
            exp_annotations:
              summary: "NATS refuses the events of the dealer at d"
              runbook: docs/monitoring.md#natsstorefull

  - name: the stream is repaired, by a running dealer and by one that has just started
    interval: 1m
    input_series:
      - {series: 'croupier_relay_repairs_total{service="dealer", instance="d0"}', values: 0x19 1x40}
      - {series: 'croupier_relay_repairs_total{service="dealer", instance="d1"}', values: _x20 1x40}
    alert_rule_test:
      - {alertname: StreamRepaired, eval_time: 19m, exp_alerts: []}
      - alertname: StreamRepaired
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, service: dealer, instance: d0}
            exp_annotations:
              summary: "The dealer at d0 found events missing from the stream"
              runbook: docs/monitoring.md#streamrepaired
          - exp_labels: {severity: warning, service: dealer, instance: d1}
            exp_annotations:
              summary: "The dealer at d1 found events missing from the stream"
              runbook: docs/monitoring.md#streamrepaired
      - {alertname: StreamRepaired, eval_time: 40m, exp_alerts: []}

  - name: the audit falls behind
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="auditor", instance="a"}', values: 1x60}
      - {series: 'croupier_audit_lag_seconds{service="auditor", instance="a"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: AuditLag, eval_time: 9m, exp_alerts: []}
      - alertname: AuditLag
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The audit is 12m 0s behind"
              runbook: docs/monitoring.md#auditlag

  - name: checkpoints stop, as a standby's have
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="auditor", instance="a0"}', values: 1x60}
      - {series: 'croupier_ready{service="auditor", instance="a1"}', values: 0x60}
      - series: 'croupier_checkpoint_lag_seconds{service="auditor", instance="a0"}'
        values: 3x4 60+60x9
      - series: 'croupier_checkpoint_lag_seconds{service="auditor", instance="a1"}'
        values: 900x14
    alert_rule_test:
      - {alertname: CheckpointLag, eval_time: 4m, exp_alerts: []}
      - alertname: CheckpointLag
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The journal has gone unsigned for 4m 0s"
              runbook: docs/monitoring.md#checkpointlag

  - name: the mirror stops, on a floor that is not on a cluster
    interval: 1m
    input_series:
      - {series: 'croupier_mirror_age_seconds{service="auditor"}', values: 1x2 45 1 60+60x70}
    alert_rule_test:
      - {alertname: MirrorLag, eval_time: 4m, exp_alerts: []}
      - alertname: MirrorLag
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The mirror is 4m 0s behind"
              runbook: docs/monitoring.md#mirrorlag
      - {alertname: WalArchiveLag, eval_time: 70m, exp_alerts: []}
      - {alertname: BaseBackupOld, eval_time: 70m, exp_alerts: []}

  - name: a cluster's copies stop, beside a former primary and a standby
    interval: 1m
    input_series:
      - {series: 'up{job="postgres", instance="a"}', values: 1x1700}
      - series: 'cnpg_pg_stat_archiver_seconds_since_last_archival{instance="a"}'
        values: 30x19 60+60x20
      - {series: 'cnpg_pg_stat_archiver_seconds_since_last_archival{instance="b"}', values: 9000x40}
      - {series: 'cnpg_pg_stat_archiver_seconds_since_last_archival{instance="c"}', values: -1x40}
      - series: 'barman_cloud_cloudnative_pg_io_last_available_backup_timestamp{instance="a"}'
        values: 1x1700
    alert_rule_test:
      - {alertname: WalArchiveLag, eval_time: 25m, exp_alerts: []}
      - alertname: WalArchiveLag
        eval_time: 32m
        exp_alerts: &no_wal
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Postgres's write-ahead log does not reach the object store"
              runbook: docs/monitoring.md#walarchivelag
      - {alertname: BaseBackupOld, eval_time: 26h, exp_alerts: []}
      - alertname: BaseBackupOld
        eval_time: 28h
        exp_alerts: &no_base
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Postgres has no base backup from the last day"
              runbook: docs/monitoring.md#basebackupold

  - name: a cluster's object store has never worked
    interval: 1m
    input_series:
      - {series: 'up{job="postgres", instance="a"}', values: 1x70}
      - {series: 'cnpg_pg_stat_archiver_seconds_since_last_archival{instance="a"}', values: -1x70}
      - series: 'barman_cloud_cloudnative_pg_io_last_available_backup_timestamp{instance="a"}'
        values: 0x70
    alert_rule_test:
      - {alertname: WalArchiveLag, eval_time: 6m, exp_alerts: *no_wal}
      - {alertname: BaseBackupOld, eval_time: 65m, exp_alerts: *no_base}

  - name: the archiver fails from the third hour on, beside a standby that knows nothing
    interval: 1m
    input_series:
      - {series: 'croupier_ready{service="auditor", instance="a0"}', values: 1x1700}
      - {series: 'croupier_ready{service="auditor", instance="a1"}', values: 0x1700}
      - {series: 'croupier_archive_failing{instance="a0"}', values: 0x120 1x1580}
      - {series: 'croupier_archive_failing{instance="a1"}', values: 1x1700}
      - series: 'croupier_archive_caught_up_timestamp_seconds{instance="a0"}'
        values: 0+60x120 7200x1580
    alert_rule_test:
      - {alertname: ArchiveFailing, eval_time: 170m, exp_alerts: []}
      - alertname: ArchiveFailing
        eval_time: 190m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Old history cannot be archived
              runbook: docs/monitoring.md#archivefailing
      - {alertname: ArchiveBehind, eval_time: 26h, exp_alerts: []}
      - alertname: ArchiveBehind
        eval_time: 28h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The archive has been behind for over a day
              runbook: docs/monitoring.md#archivebehind
