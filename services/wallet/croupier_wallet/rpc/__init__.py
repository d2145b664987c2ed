"""The gRPC handlers. Each checks a request's form, hands it to the clerk, and shapes the answer."""
