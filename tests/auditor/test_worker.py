import pickle
import subprocess
import sys


def test_the_worker_ends_without_a_traceback_when_postgres_is_away(database, keys):
    with database.out_of_reach():
        ended = subprocess.run(
            [sys.executable, "-m", "croupier_auditor.live.worker"],
            input=pickle.dumps((database.dsn("auditor"), None, keys.folder, [])),
            capture_output=True,
        )
    assert (ended.stdout, ended.stderr) == (b"", b"")
