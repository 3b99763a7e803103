"""Reading and writing files safely, and plain values as JSON."""
