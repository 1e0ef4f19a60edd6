"""How much input is accepted. Each limit is above what real corpora need; docs/formats.md lists them."""

MB = 2**20
GB = 2**30

TABLE_BYTES = 512 * MB  # after unpacking
TABLE_ROWS = 10_000_000
TABLE_COLUMNS = 1000
TABLE_CELLS = 100_000_000

AUDIO_SECONDS = 4 * 3600
AUDIO_SAMPLES = 350_000_000  # in one channel: two hours at 48 kHz
SHORTEN_SAMPLES = 120_000_000  # in all channels, since it is decoded whole: two hours at 16 kHz
AUDIO_CHANNELS = 64
AUDIO_RATES = range(4000, 384_001)

UPLOAD_BYTES = 20 * GB
ARCHIVE_BYTES = 100 * GB  # after unpacking
ARCHIVE_FILES = 2_000_000
ARCHIVE_EXPANSION = 200  # times the archive's own size, once it has unpacked to over TABLE_BYTES

PROBLEMS_LISTED = 1000
