package coltype

// PostgreSQL counts from 2000-01-01, Arrow from 1970-01-01.
const (
	EpochDays    = 10957
	MicrosPerDay = 86_400_000_000
	EpochMicros  = EpochDays * MicrosPerDay
)
