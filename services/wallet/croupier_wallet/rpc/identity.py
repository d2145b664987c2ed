"""IdentityService, whose calls are in four parts."""

from croupier.runtime.host import Host
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.credentials import Credentials
from croupier_wallet.rpc.secret_changes import SecretChanges
from croupier_wallet.rpc.sessions import Sessions
from croupier_wallet.rpc.staff import StaffCalls
from croupier_wallet.rpc.terminals import TerminalCalls


class IdentityServicer:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        sessions = Sessions(host, command_loop, people, credentials)
        self.SignIn, self.SignOut, self.Revoke = sessions.SignIn, sessions.SignOut, sessions.Revoke
        self.RenewSession, self.RenewTerminal = sessions.RenewSession, sessions.RenewTerminal

        secrets = SecretChanges(host, command_loop, people, credentials)
        self.SetPin, self.SetPassword = secrets.SetPin, secrets.SetPassword

        staff = StaffCalls(host, command_loop, people, credentials)
        self.AddStaff, self.SetRole, self.ListStaff = staff.AddStaff, staff.SetRole, staff.ListStaff

        terminals = TerminalCalls(host, command_loop, sessions)
        self.AddTerminal, self.Enrol = terminals.AddTerminal, terminals.Enrol
        self.FixTerminal, self.ListTerminals = terminals.FixTerminal, terminals.ListTerminals
