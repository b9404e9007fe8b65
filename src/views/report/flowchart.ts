// Colours are given in full, so that the diagram reads the same on a light page and a dark one.
const BOX_STYLES = {
  workload: 'fill:#ddf4ff,stroke:#0969da,color:#1f2328',
  secure: 'fill:#dafbe1,stroke:#1a7f37,color:#1f2328',
  host: 'fill:#eaeef2,stroke:#57606a,color:#1f2328',
  outside: 'fill:#fff8c5,stroke:#9a6700,color:#1f2328',
};

const LINK_STYLES = {
  encrypted: { arrow: '===', style: 'stroke:#2da44e,stroke-width:4px' },
  clear: { arrow: '---', style: 'stroke:#e16f24,stroke-width:2px' },
  plain: { arrow: '---', style: undefined },
  reaches: { arrow: '-.->', style: undefined },
};

export type BoxStyle = keyof typeof BOX_STYLES;
export type LinkStyle = keyof typeof LINK_STYLES;

/** Even inside quotes, Mermaid acts on markup, links, list markers and the word "direction". */
function escaped(text: string): string {
  const special = /[^A-Za-z0-9 .,:/()-]|:(?=\/\/)|(?<=www)\.|(?<=direction) |(?<=^ *\d+)[.)](?= |$)|^[- ]/giu;
  // It looks for formulas and icon names even after decoding, so a space of no width parts them.
  return text
    .replace(/\p{Cc}/gu, ' ')
    .replace(/\$(?=\$)|:(?=fa-)/g, '$&\u200b')
    .replace(special, (character) => `#${character.codePointAt(0)};`);
}

/** A Mermaid flowchart with one frame. Ids are made here, so no text of the user's is ever syntax. */
export class Flowchart {
  private readonly boxes: { readonly framed: boolean; readonly style: BoxStyle; readonly line: string }[] = [];
  private readonly links: { readonly style: LinkStyle; readonly line: string }[] = [];

  constructor(private readonly frameTitle: string) {}

  /** Returns its id. What is not `outside` stands in the frame. */
  public box(style: BoxStyle, title: string, ...details: string[]): string {
    const id = `n${this.boxes.length}`;
    const label = `"${[`<b>${escaped(title)}</b>`, ...details.map(escaped)].join('<br>')}"`;
    this.boxes.push({
      framed: style !== 'outside',
      style,
      line: `${id}${style === 'outside' ? `([${label}])` : `(${label})`}:::${style}`,
    });
    return id;
  }

  public link(from: string, to: string, style: LinkStyle, ...labels: string[]): void {
    const label = labels.length > 0 ? `|"${labels.map(escaped).join('<br>')}"|` : '';
    this.links.push({ style, line: `${from} ${LINK_STYLES[style].arrow}${label} ${to}` });
  }

  public toString(): string {
    const lines = [
      ...this.boxes.filter(({ framed }) => !framed).map(({ line }) => line),
      `subgraph frame["${escaped(this.frameTitle)}"]`,
      '  direction LR',
      ...this.boxes.filter(({ framed }) => framed).map(({ line }) => `  ${line}`),
      'end',
      ...this.links.map(({ line }) => line),
      'style frame fill:none,stroke:#8c959f,stroke-dasharray:4',
      ...Object.entries(BOX_STYLES)
        .filter(([name]) => this.boxes.some(({ style }) => style === name))
        .map(([name, style]) => `classDef ${name} ${style}`),
      ...Object.entries(LINK_STYLES).flatMap(([name, { style }]) => {
        const places = this.links.flatMap((link, place) => (link.style === name ? [place] : []));
        return style && places.length > 0 ? [`linkStyle ${places.join(',')} ${style}`] : [];
      }),
    ];
    return ['flowchart LR', ...lines.map((line) => `  ${line}`)].join('\n');
  }
}
