"""The errors of a shadow or starter that no other shape knows. A finding quotes one where no rule fits."""

from condortop.parsers.shapes.daemon import NO_SPACE
from condortop.parsers.shapes.shape import Shape

SHAPES = [
    # Healthy runs log these too.
    Shape(
        "",
        r"error unregistering pid|Result of \"unregister_family\"|Failed to (?:find Docker network|convert DOCKER_NET)"
        r"|Can't connect to /var/run/docker|Failed to delete the credentials directory|Diagnostic '|Couldn't init\w+ IO"
        r"|IOProxy: |Sock::bind failed|JavaDetect: |my_popenv: Failed to exec \S*java|DockerAPI::detect"
        r"|EncryptedMappingDetect|FILETRANSFER: Failed to execute \S+ -classad"
        r"|Unable to (?:open|write into) oom_|Failed to (?:chmod|set execute bit|stat executable)|Unable to log ULOG",
        "error unregistering pid 73 with the procd",
        "routine",
    ),
    # These only follow from a lost connection or a failure that has its own line.
    Shape(
        "",
        r"Failed to (?:send (?:job exit status|starter error|download|response)|receive download ack)"
        r"|Failed to transfer checkpoint"
        r"|FAILED to get|Buf::write|IO: Failed|JICShadow::updateShadow|Sandbox transfer failed|DoUpload: file transfer"
        r"|locateStarter\(\)|Attempt to reconnect failed|condor_(?:read|write)\(\) failed|Failed in init_user_ids",
        "Failed to send job exit status to shadow",
    ),
    Shape(
        "complaint",
        r"(?:\S+ ){0,3}?(?:[Ff]ailed|FAILED|ERROR|Error(?! file)|[Cc]annot|[Cc]an't|[Cc]ould(?:n't| not)"
        rf"|[Uu]nable|UNABLE|Invalid|is invalid|Aborting|doesn't support)\b(?!.*{NO_SPACE})",
        "Failed to read job arguments from JobAd.  Aborting OsProc::StartJob: unbalanced quote",
    ),
]
