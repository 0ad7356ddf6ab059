"""One answer to where S3 is and who asks, for s3fs, delta-rs and Hadoop's S3A.

s3fs asks botocore, which reads the AWS_* variables, profiles and roles. The others get its answer.
"""

import os
import re
from functools import lru_cache
from typing import Any


def delta_options(uri: str) -> dict[str, str]:
    """Given an endpoint, delta-rs skips profiles and roles. So it gets keys, fresh each time."""
    if not uri.startswith("s3://"):
        return {}
    credentials, endpoint, region = _found()
    options = {"region": region, "endpoint": endpoint}
    if endpoint and endpoint.startswith("http://"):
        options["allow_http"] = "true"
    if credentials:
        key, secret, token, *_ = credentials.get_frozen_credentials()
        options |= {"access_key_id": key, "secret_access_key": secret, "session_token": token}
    return {f"aws_{key}": value for key, value in options.items() if value}


def hadoop_settings() -> dict[str, str]:
    """Each JVM finds its own keys, so that none is put in Spark's settings or outlives its role."""
    _, endpoint, region = _found()
    settings = {
        "aws.credentials.provider": (
            "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
        ),
        "endpoint": endpoint,
        "path.style.access": endpoint and "true",
        "endpoint.region": region,
    }
    return {f"fs.s3a.{key}": value for key, value in settings.items() if value}


def _found() -> tuple[Any, str | None, str | None]:
    return _found_with(*sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))


@lru_cache(maxsize=1)
def _found_with(*_variables: tuple[str, str]) -> tuple[Any, str | None, str | None]:
    """Credentials that renew themselves, the endpoint unless it is Amazon's, and the region."""
    import botocore.session

    session = botocore.session.get_session()
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
    endpoint = session.create_client("s3", region).meta.endpoint_url
    is_amazon = re.fullmatch(r"https://s3(\.[\w-]+)?\.amazonaws\.com(\.cn)?", endpoint)
    return session.get_credentials(), None if is_amazon else endpoint, region
