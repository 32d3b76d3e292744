//go:build !unix

package cli

import (
	"context"
	"os"
)

// WhileRead returns ctx: here, a closed pipe shows only at the next write.
func WhileRead(ctx context.Context, _ *os.File) context.Context { return ctx }
