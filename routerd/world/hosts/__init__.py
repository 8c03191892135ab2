"""The IP packets of `routerd exec`, where they enter and leave the network."""
