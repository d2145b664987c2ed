"""The streams and retries under the SDK. Programs do not import these."""
