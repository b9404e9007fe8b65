// Colours are given in full, so that the diagram reads the same in a light theme and a dark one.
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

interface Box {
  readonly style: BoxStyle;
  /** The line of Mermaid that declares the box. */
  readonly line: string;
}

interface Link {
  readonly style: LinkStyle;
  /** The line of Mermaid that declares the link. */
  readonly line: string;
}

/** What Mermaid acts on even inside quotes. Each pattern matches the one character to escape. */
const MERMAID_SYNTAX_PATTERNS = [
  /[^A-Za-z0-9 .,:/()-]/, // markup
  /:(?=\/\/)/, // a URL
  /(?<=www)\./, // a link without a scheme
  /(?<=direction) /, // the keyword "direction"
  /(?<=^ *\d+)[.)](?= |$)/, // a numbered list
  /^[- ]/, // a bulleted list, or an indent
];
const MERMAID_SYNTAX = new RegExp(MERMAID_SYNTAX_PATTERNS.map(({ source }) => source).join('|'), 'giu');

/** Mermaid looks for `$$` formulas and `:fa-` icons even after it has decoded the escapes. */
const FORMULA_OR_ICON = /\$(?=\$)|:(?=fa-)/g;
const ZERO_WIDTH_SPACE = '\u200b';

function escapeLabel(text: string): string {
  const withoutControls = text.replace(/\p{Cc}/gu, ' ');
  const withoutFormulas = withoutControls.replace(FORMULA_OR_ICON, (character) => character + ZERO_WIDTH_SPACE);
  return withoutFormulas.replace(MERMAID_SYNTAX, (character) => `#${character.codePointAt(0)};`);
}

function indent(line: string): string {
  return `  ${line}`;
}

/** A Mermaid flowchart with one frame. The chart generates every id, so the user's text never becomes syntax. */
export class Flowchart {
  private readonly boxes: Box[] = [];
  private readonly links: Link[] = [];

  constructor(private readonly frameTitle: string) {}

  /** Adds a box and returns its id. The box is inside the frame unless its style is `outside`. */
  public box(style: BoxStyle, title: string, ...details: string[]): string {
    const id = `n${this.boxes.length}`;
    const label = [`<b>${escapeLabel(title)}</b>`, ...details.map(escapeLabel)].join('<br>');
    const shape = style === 'outside' ? `(["${label}"])` : `("${label}")`;
    this.boxes.push({ style, line: `${id}${shape}:::${style}` });
    return id;
  }

  public link(from: string, to: string, style: LinkStyle, ...labels: string[]): void {
    const label = labels.length > 0 ? `|"${labels.map(escapeLabel).join('<br>')}"|` : '';
    this.links.push({ style, line: `${from} ${LINK_STYLES[style].arrow}${label} ${to}` });
  }

  public toString(): string {
    const outsideBoxes = this.boxes.filter(({ style }) => style === 'outside');
    const lines = [
      ...outsideBoxes.map(({ line }) => line),
      ...this.frameLines(),
      ...this.links.map(({ line }) => line),
      'style frame fill:none,stroke:#8c959f,stroke-dasharray:4',
      ...this.boxStyleLines(),
      ...this.linkStyleLines(),
    ];
    return ['flowchart LR', ...lines.map(indent)].join('\n');
  }

  private frameLines(): string[] {
    const insideBoxes = this.boxes.filter(({ style }) => style !== 'outside');
    const body = ['direction LR', ...insideBoxes.map(({ line }) => line)];
    return [`subgraph frame["${escapeLabel(this.frameTitle)}"]`, ...body.map(indent), 'end'];
  }

  private boxStyleLines(): string[] {
    const usedStyles = Object.entries(BOX_STYLES).filter(([name]) => this.boxes.some((box) => box.style === name));
    return usedStyles.map(([name, style]) => `classDef ${name} ${style}`);
  }

  /** Mermaid styles links by their index. */
  private linkStyleLines(): string[] {
    return Object.entries(LINK_STYLES).flatMap(([name, { style }]) => {
      const indexes = this.links.flatMap((link, index) => (link.style === name ? [index] : []));
      return style && indexes.length > 0 ? [`linkStyle ${indexes.join(',')} ${style}`] : [];
    });
  }
}
