package main

import "fmt"

// WRDS always uses TLS; the other suites never do.
func init() {
	suites["tls"] = func(b *bench) error {
		enabled, err := b.value("SHOW ssl")
		if err != nil {
			return err
		}
		if enabled != "on" {
			fmt.Println("\nTLS: not measured, as this server has ssl = off.")
			return nil
		}
		server := b.server
		server.sslmode = "require"
		return b.eachTable([]string{"bench_views.daily"}, func(t table) error {
			if err := b.exportOverLoopback(t, server, "loopback, TLS"); err != nil {
				return err
			}
			return b.exportOverLink(t, server, ", TLS", nil)
		})
	}
}
