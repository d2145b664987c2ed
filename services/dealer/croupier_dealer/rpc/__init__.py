"""The dealer's gRPC calls, and the commands behind them."""
