"""The gRPC handlers. Each validates a request, submits it to the command loop, and answers."""
