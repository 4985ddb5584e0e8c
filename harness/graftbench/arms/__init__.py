"""An arm is declared from parts: what is shown, what is replied, what is carried."""
