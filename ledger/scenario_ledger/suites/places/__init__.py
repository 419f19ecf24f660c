"""Where a suite's texts live."""
