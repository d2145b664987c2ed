# docs/monitoring.md has a runbook entry for each alert.
#
# A process that has lost its lease keeps its last readings, so a gauge counts only while that
# process's `croupier_ready` is 1.
groups:
  - name: services
    rules:
      - record: croupier:ready
        expr: count by (service) (croupier_ready == 1)

      - alert: ServiceDown
        # By name, since a service that is gone may have left the targets too.
        expr: |
          absent(croupier:ready{service="dealer"})
          or absent(croupier:ready{service="wallet"})
          or absent(croupier:ready{service="auditor"})
          or absent(croupier:ready{service="evaluator"})
          or absent(croupier:ready{service="console"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.service }} is ready"
          runbook: docs/monitoring.md#servicedown

      - alert: ProcessDown
        expr: up{job="croupier"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.service }} at {{ $labels.instance }} does not answer"
          runbook: docs/monitoring.md#processdown

      - alert: DatabaseUnreachable
        # By whether the time moves, so that a wrong clock neither fires nor hides it.
        expr: |
          changes(croupier_control_read_timestamp_seconds[90s]) == 0
          and croupier_control_read_timestamp_seconds > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.service }} at {{ $labels.instance }} cannot read from Postgres"
          runbook: docs/monitoring.md#databaseunreachable

      - alert: ClockWrong
        expr: |
          abs(
            (croupier_control_read_timestamp_seconds > 0)
            - timestamp(croupier_control_read_timestamp_seconds)
          ) > 60
          and changes(croupier_control_read_timestamp_seconds[90s]) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The clock of the {{ $labels.service }} is {{ $value | humanizeDuration }} out"
          runbook: docs/monitoring.md#clockwrong

      - alert: CallFaults
        expr: sum by (service) (rate(croupier_call_faults_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls keep ending in a fault in the {{ $labels.service }}"
          runbook: docs/monitoring.md#callfaults

      - alert: RepeatedLockOuts
        expr: sum(increase(croupier_security_events_total{kind="locked_out"}[15m])) > 4.5
        labels: {severity: warning}
        annotations:
          summary: "Several accounts were locked out by wrong PINs or passwords"
          runbook: docs/monitoring.md#repeatedlockouts

      - alert: CertificateExpiring
        expr: |
          min by (service) (croupier_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.service }}'s certificate ends in {{ $value | humanizeDuration }}"
          runbook: docs/monitoring.md#certificateexpiring

      - alert: DiskFilling
        # Under a tenth is free, or under half and the last six hours' trend ends it in a day.
        expr: |
          min by (disk) (
            croupier_disk_free_bytes / croupier_disk_size_bytes < 0.1
            or croupier_disk_free_bytes / croupier_disk_size_bytes < 0.5
              and predict_linear(croupier_disk_free_bytes[6h], 86400) < 0
          )
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.disk }} has {{ $value | humanizePercentage }} free"
          runbook: docs/monitoring.md#diskfilling

  - name: tables
    rules:
      - alert: TableStuck
        expr: sum(croupier_tables_stuck and on (instance) croupier_ready == 1) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Tables whose hand has stood still past every clock: {{ $value }}"
          runbook: docs/monitoring.md#tablestuck

      - alert: DealOverdue
        expr: sum(croupier_tables_overdue and on (instance) croupier_ready == 1) > 0
        labels: {severity: warning}
        annotations:
          summary: "Tables that have waited two minutes for a real card: {{ $value }}"
          runbook: docs/monitoring.md#dealoverdue

      - alert: TableQuarantined
        expr: sum(croupier_tables_quarantined and on (instance) croupier_ready == 1) > 0
        labels: {severity: critical}
        annotations:
          summary: "Tables stopped by an error in the dealer: {{ $value }}"
          runbook: docs/monitoring.md#tablequarantined

      - alert: TournamentQuarantined
        expr: sum(croupier_tournaments_quarantined and on (instance) croupier_ready == 1) > 0
        labels: {severity: critical}
        annotations:
          summary: "Tournaments stopped by an error in the dealer: {{ $value }}"
          runbook: docs/monitoring.md#tournamentquarantined

      - alert: RepeatedVoids
        # A Grand Prix round in which nobody bets is voided too, and means nothing.
        expr: sum(increase(croupier_voids_total{cause!="no_bets"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: 'About {{ $value | printf "%.0f" }} hands were voided in 30 minutes'
          runbook: docs/monitoring.md#repeatedvoids

      - alert: RelayLag
        expr: |
          min_over_time(croupier_relay_lag_entries{service="dealer"}[1m]) > 1000
          or croupier_relay_connected{service="dealer"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The dealer at {{ $labels.instance }} is behind in publishing to NATS"
          runbook: docs/monitoring.md#relaylag

      - alert: NatsStoreFull
        expr: croupier_relay_refused{service="dealer"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "NATS refuses the events of the dealer at {{ $labels.instance }}"
          runbook: docs/monitoring.md#natsstorefull

      - alert: StreamRepaired
        # The second is for a repair that a dealer made before its first scrape.
        expr: |
          increase(croupier_relay_repairs_total{service="dealer"}[15m]) > 0
          or croupier_relay_repairs_total{service="dealer"} > 0
            unless croupier_relay_repairs_total offset 15m
        labels: {severity: warning}
        annotations:
          summary: "The dealer at {{ $labels.instance }} found events missing from the stream"
          runbook: docs/monitoring.md#streamrepaired

  - name: money
    rules:
      - alert: SettlementLag
        # The first is a wallet that is behind, and the second one that has stopped reading.
        expr: |
          max(
            (
              croupier_settlement_lag_seconds > 30
              or time() - croupier_settlement_read_timestamp_seconds > 30
                unless changes(croupier_settlement_read_timestamp_seconds[30s]) > 0
            ) and on (instance) croupier_ready{service="wallet"} == 1
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Settlement is {{ $value | humanizeDuration }} behind"
          runbook: docs/monitoring.md#settlementlag

      - alert: MoneyFrozen
        expr: max(croupier_frozen_tables and on (instance) croupier_ready == 1) > 0
        labels: {severity: critical}
        annotations:
          summary: "Tables whose money the wallet has frozen: {{ $value }}"
          runbook: docs/monitoring.md#moneyfrozen

      - alert: PayoutRefused
        expr: sum(increase(croupier_payouts_refused_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: The wallet refused a payment that a tournament ordered
          runbook: docs/monitoring.md#payoutrefused

      - alert: WinWaiting
        expr: max(croupier_held_wins and on (instance) croupier_ready == 1) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Wins that wait for a supervisor: {{ $value }}"
          runbook: docs/monitoring.md#winwaiting

      - alert: ReturnOutsideBand
        expr: |
          max by (side) (croupier_pay_tables_outside_band and on (instance) croupier_ready == 1) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pay tables with a return {{ $labels.side }} its band: {{ $value }}"
          runbook: docs/monitoring.md#returnoutsideband

  - name: audit
    rules:
      - alert: AuditFinding
        expr: max(croupier_audit_findings and on (instance) croupier_ready == 1) > 0
        labels: {severity: critical}
        annotations:
          summary: "Open findings of the audit: {{ $value }}"
          runbook: docs/monitoring.md#auditfinding

      - alert: ForgedEntry
        # Whether or not the service is ready, since a forged entry is what may have stopped it.
        expr: max by (log) (croupier_forged_entries) > 0
        labels: {severity: critical}
        annotations:
          summary: "The log {{ $labels.log }} has entries that no writer vouched for"
          runbook: docs/monitoring.md#forgedentry

      - alert: ForgedRecord
        # The second half is for those found at a start, before the counter's first scrape.
        expr: |
          sum by (kind) (
            increase(croupier_forged_records_total[1h]) > 0
            or croupier_forged_records_total unless croupier_forged_records_total offset 1h
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: "A service found forged {{ $labels.kind }} in the database"
          runbook: docs/monitoring.md#forgedrecord

      - alert: AuditLag
        expr: max(croupier_audit_lag_seconds and on (instance) croupier_ready == 1) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The audit is {{ $value | humanizeDuration }} behind"
          runbook: docs/monitoring.md#auditlag

      - alert: CollusionSuspected
        expr: max(croupier_collusion_open_pairs and on (instance) croupier_ready == 1) > 0
        labels: {severity: warning}
        annotations:
          summary: "Flagged pairs of players that wait for a verdict: {{ $value }}"
          runbook: docs/monitoring.md#collusionsuspected

      - alert: CollusionLag
        expr: max(croupier_collusion_lag_seconds and on (instance) croupier_ready == 1) > 3 * 3600
        labels: {severity: warning}
        annotations:
          summary: "The search for collusion is {{ $value | humanizeDuration }} behind"
          runbook: docs/monitoring.md#collusionlag

      - alert: CheckpointLag
        expr: max(croupier_checkpoint_lag_seconds and on (instance) croupier_ready == 1) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The journal has gone unsigned for {{ $value | humanizeDuration }}"
          runbook: docs/monitoring.md#checkpointlag

  - name: copies
    rules:
      - alert: MirrorLag
        expr: max(croupier_mirror_age_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The mirror is {{ $value | humanizeDuration }} behind"
          runbook: docs/monitoring.md#mirrorlag

      # These two fire on a cluster unless a recent copy is known, and so also if there was none.
      - alert: WalArchiveLag
        expr: |
          group(up{job="postgres"})
          unless min(cnpg_pg_stat_archiver_seconds_since_last_archival >= 0) < 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Postgres's write-ahead log does not reach the object store"
          runbook: docs/monitoring.md#walarchivelag

      - alert: BaseBackupOld
        expr: |
          group(up{job="postgres"})
          unless time() - max(barman_cloud_cloudnative_pg_io_last_available_backup_timestamp > 0)
            < 26 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Postgres has no base backup from the last day"
          runbook: docs/monitoring.md#basebackupold

  - name: archive
    rules:
      - alert: ArchiveFailing
        expr: max(croupier_archive_failing and on (instance) croupier_ready == 1) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Old history cannot be archived
          runbook: docs/monitoring.md#archivefailing

      - alert: ArchiveBehind
        expr: >-
          time() - max(
            croupier_archive_caught_up_timestamp_seconds and on (instance) croupier_ready == 1
          ) > 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The archive has been behind for over a day
          runbook: docs/monitoring.md#archivebehind
