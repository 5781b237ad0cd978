"""Speed comparisons (Stocker and Simoncelli 2006), which predict interception timing."""
