#!/usr/bin/env bash
# Mirror some WRDS tables into the local server, and index those that changed.
# A load keeps the indexes that a table has, so each is built only once.
set -euo pipefail

wrds-update-pg crsp.dsi crsp.dsf comp.company | while IFS= read -r table; do
  case $table in
    crsp.dsi) arrowpg exec 'CREATE INDEX IF NOT EXISTS dsi_date ON crsp.dsi (date)' ;;
    crsp.dsf) arrowpg exec 'CREATE INDEX IF NOT EXISTS dsf_permno_date ON crsp.dsf (permno, date)' ;;
    comp.company) arrowpg exec 'CREATE INDEX IF NOT EXISTS company_gvkey ON comp.company (gvkey)' ;;
  esac
done
