"""The built-in studies. Each folder holds everything that only its study needs."""
