"""Serving and making gRPC calls."""
