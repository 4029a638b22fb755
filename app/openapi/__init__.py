"""What /openapi.json says beyond what FastAPI can see."""
