"""How commands such as `routerd status` find a running network and talk to it."""
