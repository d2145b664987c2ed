"""Postgres passwords that are cheap to check: a connection would spend most of its time on one."""

import hashlib
import hmac
from base64 import b64encode

import psycopg

from croupier.services import ARCHIVER, SERVICES


def set_role_passwords(admin_dsn, passwords):
    with psycopg.connect(admin_dsn) as connection:
        for service in passwords.keys() & {*SERVICES, ARCHIVER}:
            connection.execute(set_password(f"croupier_{service}", passwords[service]))


def set_password(role, password):
    """The statement that gives the role a SCRAM verifier of one iteration, not 4,096."""
    salt = role.encode()
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1)
    stored_key = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    server_key = hmac.digest(salted, b"Server Key", "sha256")
    verifier = b"SCRAM-SHA-256$1:%b$%b:%b" % tuple(map(b64encode, (salt, stored_key, server_key)))
    return f"ALTER ROLE {role} LOGIN PASSWORD '{verifier.decode()}'"
