"""How a command reaches a floor's services and its journal."""
