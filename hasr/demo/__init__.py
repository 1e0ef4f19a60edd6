"""What `hasr demo` fills its own data folder with."""
