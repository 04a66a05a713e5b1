import os

# Both libraries read these when they are imported, in any process. By default they report usage to their makers.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
