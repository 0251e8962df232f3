"""Equipment faults: diagnosis and the monthly analysis."""
