"""Starts Croupier's commands, services and workers without importing their modules each time.

Most of a start is imports. So a server that has done only those forks each process, which then has
its own id, variables, folder, streams, signals and exit status. Each service has a server of its
own, so that it holds no other's metrics.
"""
