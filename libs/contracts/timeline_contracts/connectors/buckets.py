"""An S3 bucket, as a source or a destination names it."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from timeline_contracts.connectors.base import Config, Credential, Url
from timeline_contracts.field_docs import shown
from timeline_contracts.wire import WITHOUT_CONTROLS, Wire

_RoleArn = Annotated[str, Field(pattern=r"^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]{1,512}$")]


class BucketConfig(Config):
    bucket: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")]
    """Its name alone, in lower case, such as acme-logs."""
    prefix: Annotated[str, Field(max_length=512, pattern=WITHOUT_CONTROLS)] = ""
    region: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")] = "us-east-1"
    endpoint: Url | None = None
    """Only for MinIO and other compatible stores."""
    role_arn: Annotated[
        _RoleArn | None, shown("Role to assume", placeholder="arn:aws:iam::123456789012:role/timeline")
    ] = None
    """In place of keys, where the operator allows it."""

    @field_validator("prefix")
    @classmethod
    def _plain_segments(cls, prefix: str) -> str:
        if "//" in prefix or {".", ".."} & set(prefix.split("/")):
            raise ValueError("a prefix has no empty folder, and none named . or ..")
        return prefix.removeprefix("/")

    def address(self) -> str:
        """Return the bucket's URL. A name with a dot would not match the wildcard in AWS's certificate."""
        if self.endpoint:
            return f"{self.endpoint.rstrip('/')}/{self.bucket}"
        service = f"s3.{self.region}.amazonaws.com" + (".cn" if self.region.startswith("cn-") else "")
        return f"https://{service}/{self.bucket}" if "." in self.bucket else f"https://{self.bucket}.{service}"

    def needs_secret(self) -> bool:
        return self.role_arn is None


class BucketSecret(Wire):
    access_key_id: Annotated[Credential, shown(required=False)]
    """Both keys are needed, unless a role is assumed."""
    secret_access_key: Annotated[Credential, shown(required=False)]
