/**
 * Reads a server's status file by the rules of natrontech/openvpn-exporter, and throws where that would report
 * `openvpn_up 0`.
 */
export function readStatus(text: string): Record<'CLIENT_LIST' | 'ROUTING_TABLE', Record<string, string>[]> {
  if (!text.startsWith('TITLE\t')) throw new Error(`not a status file of version 3: ${text.slice(0, 40)}`);
  const tables = { CLIENT_LIST: [] as Record<string, string>[], ROUTING_TABLE: [] as Record<string, string>[] };
  const headers: Record<string, string[]> = {};
  const fieldCounts: Record<string, number> = { TITLE: 1, TIME: 2, END: 0 };
  for (const line of text.trimEnd().split(/\r?\n/)) {
    const [key, ...fields] = line.split('\t');
    if (key === 'HEADER') {
      headers[fields[0]] = fields.slice(1);
    } else if ((key === 'CLIENT_LIST' || key === 'ROUTING_TABLE') && headers[key]?.length === fields.length) {
      tables[key].push(Object.fromEntries(headers[key].map((column, index) => [column, fields[index]])));
    } else if (key !== 'GLOBAL_STATS' && fieldCounts[key] !== fields.length) {
      throw new Error(`the exporter would stop at: ${line}`);
    }
  }
  return tables;
}
