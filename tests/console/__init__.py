"""A package, so that pytest ends its shared floor and browser after its last test."""
