// Package unpack is pqarrow: it finds the Parquet files that a user names, and
// writes them as Arrow streams, or their footers as plans.
package unpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/pqfooter/arrowschema"
	"github.com/pqpipe/pqpipe/lib/pqread"
	"github.com/pqpipe/pqpipe/lib/repo"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/resend"
	"github.com/pqpipe/pqpipe/lib/stream"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// source is a file to read, or the reason why there is none.
type source struct {
	repo.File
	typed string // what the user called it
	err   error
}

// Run does what the flags say, on stdin and stdout.
func Run(ctx context.Context, f *flags.Pqarrow, reporter *report.Reporter) error {
	if err := f.Files.Check(); err == nil && f.FromPlans {
		return fault.Usage(errors.New("--from-plans takes its files from stdin, and no others"))
	} else if err != nil && !f.FromPlans {
		return err
	}
	// There is nothing to clean up, so a signal need not wait for a blocked write.
	done := make(chan error, 1)
	go func() { done <- run(ctx, f, reporter) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func run(ctx context.Context, f *flags.Pqarrow, reporter *report.Reporter) (err error) {
	defer fault.Recover(&err, "internal fault")
	if !f.Plans {
		if _, err := cli.BinaryStdout("Arrow", "pipe it into arrowpg or arrowpq"); err != nil {
			return err
		}
	}
	var sources []source
	if f.FromPlans {
		sources, err = readPlans(ctx)
	} else {
		sources, err = find(f, reporter)
	}
	switch {
	case err != nil:
		return err
	case f.Plans:
		return writePlans(os.Stdout, sources, reporter)
	}
	return writeStreams(stream.NewWriter(os.Stdout), sources, reporter)
}

func find(f *flags.Pqarrow, reporter *report.Reporter) ([]source, error) {
	repository, err := repo.Open(f.Repository, reporter)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, text := range f.Files.Files {
		file, err := repository.Find(text, repo.Current|repo.Archived)
		sources = append(sources, source{file, text, err})
	}
	for _, schema := range f.Schema {
		if _, err := tablename.ParseSchema(schema); err != nil {
			return nil, fault.Usage(fmt.Errorf("--schema: %w", err))
		}
		files, err := repository.Select(schema, repo.Current)
		if err != nil {
			sources = append(sources, source{typed: schema, err: err})
		}
		for _, file := range files {
			sources = append(sources, source{file, file.String(), nil})
		}
	}
	return sources, nil
}

// name is the file's place in the repository; elsewhere, the name that it
// records, if it has not been renamed since.
func (s source) name(footer *pqfooter.Footer) tablename.Name {
	if s.Name.Schema == "" && footer.Facts.Name.Table == s.Name.Table {
		return footer.Facts.Name
	}
	return s.Name
}

func writeStreams(out *stream.Writer, sources []source, reporter *report.Reporter) error {
	for _, s := range sources {
		name, err := s.typed, s.err
		if err == nil {
			err = s.writeStream(out, &name)
		}
		if err != nil && out.Err() == nil {
			reporter.Fail(name, err)
			_ = out.Abort() // out.Err has its failure
		}
		if out.Err() != nil {
			return out.Err()
		}
	}
	return nil
}

// writeStream sets name to the table's, once that is known.
func (s source) writeStream(out *stream.Writer, name *string) error {
	file, footer, err := pqfooter.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := pqread.New(file, footer)
	if err = cmp.Or(footer.CheckFormat(), err); err != nil {
		return err
	}
	*name = s.name(footer).String()
	p := s.planFrom(footer)
	added := facts.Table{Name: p.Name, EstimatedRows: footer.Rows, FileVersion: p.FileVersion}
	if err := out.Begin(resend.Offer(streamSchema(reader.Schema(), footer, added), p)); err != nil {
		return err
	}
	if err := reader.Each(out.Write); err != nil {
		return err
	}
	return out.End()
}

func streamSchema(schema *arrow.Schema, footer *pqfooter.Footer, added facts.Table) *arrow.Schema {
	if footer.IsEdited() { // its record describes other rows
		for _, key := range facts.RecordKeys {
			schema = arrowschema.WithMetadata(schema, key, "")
		}
	}
	keys, values := added.Metadata()
	for i, key := range keys {
		schema = arrowschema.WithMetadata(schema, key, values[i])
	}
	return arrowschema.WithMetadata(schema, facts.KeyFormat, "")
}
