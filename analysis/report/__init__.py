"""The report: findings in words, then figures, then what a careful reader asks next."""
