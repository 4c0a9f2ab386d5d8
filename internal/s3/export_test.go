package s3

import "time"

// Hurry spares a test the pauses between tries.
func (b *Bucket) Hurry(tries int) {
	b.patience.tries, b.patience.pause, b.patience.rest = tries, time.Microsecond, time.Hour
}

// Expect sets how long a try may go without progress.
func (b *Bucket) Expect(silence time.Duration) {
	b.patience.silence = silence
}

// Endpoint returns where requests would go.
func (b *Bucket) Endpoint() string {
	return b.settings.endpointIn(b.client.Load().region).String()
}
