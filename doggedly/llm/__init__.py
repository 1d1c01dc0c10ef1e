"""Language models: providers, prices and prompts."""
