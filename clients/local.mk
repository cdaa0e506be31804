# Client packages for Python, Ruby and Go.
