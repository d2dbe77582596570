# serve run serve/app.py
#
# Serves the store's current model. `serve run` reads any file that exists as YAML, whatever its
# name, so this one is valid as both YAML and Python: keep to comments and `key: value` lines.

# fmt: off
applications: [
    {
        "name": "jobmtl",
        "import_path": "jobmtl.serving:build",
        # Replicas follow the load. docs/serving.md lists the other settings.
        "args": {"min_replicas": 1, "max_replicas": 4},
    },
]

# Without a host, Serve listens on every interface.
http_options: {"host": "127.0.0.1", "port": 8000}
