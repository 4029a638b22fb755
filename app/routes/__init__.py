"""One router a file. A route converts, delegates and converts back."""
