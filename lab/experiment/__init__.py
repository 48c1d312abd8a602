"""The paper's experiment: windows, the rules that choose one, and its claims."""
