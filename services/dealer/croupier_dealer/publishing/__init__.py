"""Publishing committed table events on NATS."""
