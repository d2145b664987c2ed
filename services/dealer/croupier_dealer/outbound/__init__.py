"""What the dealer asks of the wallet and the evaluator."""
