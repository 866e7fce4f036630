from tests.servers import aws, s3  # noqa: F401 (fixtures)
from tests.storage.back_ends import folder, sftp_server  # noqa: F401
