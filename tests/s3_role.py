"""In a namespace with only loopback: build-bags on S3, with a profile that assumes a role.

The storage accepts only the role's keys, and no AWS_* variable holds a key or the S3 endpoint.
"""

import json
import os
import secrets
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow.json
import s3fs
from deltalake import write_deltalake
from support import DEMO

from relpipe import s3
from relpipe.lake.query import records
from relpipe.lake.tables import Lake

KEY, SECRET = secrets.token_hex(10), secrets.token_hex(20)
ASSUMED = f"""<AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">
<AssumeRoleResult><Credentials><AccessKeyId>{KEY}</AccessKeyId>
<SecretAccessKey>{SECRET}</SecretAccessKey><SessionToken></SessionToken>
<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>
<AssumedRoleUser><Arn>arn:aws:sts::123456789012:assumed-role/writer/test</Arn>
<AssumedRoleId>AROA:test</AssumedRoleId></AssumedRoleUser></AssumeRoleResult></AssumeRoleResponse>"""
PROFILES = """
[profile person]
aws_access_key_id = unknown-to-the-storage
aws_secret_access_key = unknown-to-the-storage
[profile writer]
role_arn = arn:aws:iam::123456789012:role/writer
source_profile = person
region = us-east-1
endpoint_url = http://127.0.0.1:8333
"""
clients = set()


class Sts(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        clients.add(self.headers["User-Agent"].partition("/")[0])
        self.send_response(200)
        self.send_header("Content-Length", str(len(ASSUMED)))
        self.end_headers()
        self.wfile.write(ASSUMED.encode())


sts = ThreadingHTTPServer(("127.0.0.1", 8400), Sts)
threading.Thread(target=sts.serve_forever, daemon=True).start()
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
Path("storage").mkdir()
weed = "weed server -s3 -ip=127.0.0.1 -dir=storage -master.volumeSizeLimitMB=256 -volume.max=0"
subprocess.Popen(
    [*weed.split(), "-master.telemetry=false"],
    env=os.environ | {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET},
    stdout=subprocess.DEVNULL,
    stderr=subprocess.DEVNULL,
)
Path("profiles").write_text(PROFILES)
os.environ.update(
    AWS_CONFIG_FILE=str(Path("profiles").absolute()),
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_PROFILE="writer",
    AWS_ENDPOINT_URL_STS="http://127.0.0.1:8400",
    AWS_EC2_METADATA_DISABLED="true",
)

s3fs.S3FileSystem(config_kwargs={"retries": {"max_attempts": 12}}).mkdir("relpipe")
corpus = "s3://relpipe/corpus"
rows = pyarrow.json.read_json(DEMO / "corpus.jsonl")
write_deltalake(corpus, rows, storage_options=s3.delta_options(corpus))
config = ["-c", DEMO / "relpipe.yaml", "lake=s3://relpipe/lake"]
settings = [f"corpus.paths={corpus}", "spark.conf.spark.relpipe.smallBytes=0"]
subprocess.run(["relpipe", "build-bags", *config, *settings], stdout=sys.stderr, check=True)

bags = records(Lake("s3://relpipe/lake"), "SELECT count(*) AS n FROM bags")[0]["n"]
json.dump({"bags": bags, "clients": sorted(clients)}, sys.stdout)
