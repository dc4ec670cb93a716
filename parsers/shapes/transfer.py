"""Messages of file transfer, which the shadow and the starter share (src/condor_utils/file_transfer.cpp)."""

from condortop.parsers.shapes.shape import error

SHAPES = [
    error(
        "transfer-error",
        r"DoUpload: (?:\(Condor error code (?P<hold>\d{1,9}), subcode (?P<subcode>-?\d{1,12})\) )?"
        r"(?P<reason>(?:SHADOW|STARTER) at (?s:.*))",
        "DoUpload: SHADOW at 192.0.2.1 failed to send file(s) to <192.0.2.2:1>",
    ),
    error(
        "transfer-error",
        r"DoDownload: (?:consuming [^:]*: )?(?P<reason>(?:SHADOW|STARTER) at (?s:.*))",
        "DoDownload: STARTER at 192.0.2.2 failed to write to file out: (errno 13)",
    ),
    error(
        "transfer-error",
        r"FILETRANSFER: Multiple file download failed: <reason>",
        "FILETRANSFER: Multiple file download failed: FILETRANSFER:1:non-zero exit (1) from /usr/libexec/curl_plugin.",
    ),
    error("transfer-failed", r"File transfer failed", "File transfer failed (status=0)."),
    error("transfer-detail", r"get_file\(\): Failed", "get_file(): Failed to open file a.exe, errno = 13"),
    error(
        "transfer-detail",
        r"ReliSock::put_file\w*\(?\)?: Failed",
        "ReliSock::put_file_with_permissions(): Failed to stat",
    ),
    error(
        "transfer-detail",
        r"FILETRANSFER: (?P<reason>plugin (?:for type \S+ not found|\S+ was killed after).*|URL transfers are dis.*)",
        "FILETRANSFER: plugin for type osdf not found! (l=3)",
    ),
    error(
        "transfer-detail",
        r"Do(?:Up|Down)load: (?P<reason>attempt(?:ing to transfer| to write to illegal) .*|Failure when signing .*)",
        "DoUpload: attempting to transfer symlink data which points to a directory.  This is not supported.",
    ),
    error(
        "transfer-detail",
        r"FileTransfer: (?P<reason>Unable to connect to server.*)",
        "FileTransfer: Unable to connect to server <192.0.2.1:9618>",
    ),
]
