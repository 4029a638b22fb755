"""Running the application: uvicorn, its start and stop, and the guard before every route."""
