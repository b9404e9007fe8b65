import fc from 'fast-check';
import { CALLS, objectsOf } from './calls';
import { describeProp, StringProp } from './string-props';
import { awkwardText } from '../support/awkward-text';

/** In a rule's annotation, the first gave a rule of its own. The second is accepted wherever text is free. */
const ALWAYS_TRIED = ['a\nb\u2028    - action: Log', 'é: "a" #b\n- c'];

/** What became of one text in one prop. */
export interface Trial {
  readonly title: string;
  readonly objects?: any[];
  readonly error?: Error;
}

/** Tries the fixed texts and a few seeded ones in each prop. */
export function tryTexts(props: readonly StringProp[], seededTexts: number): Trial[] {
  return props
    .filter(({ call }) => call in CALLS)
    .flatMap((prop, seed) => {
      const texts = [...ALWAYS_TRIED, ...fc.sample(awkwardText, { seed, numRuns: seededTexts })];
      return texts.map((text) => tryText(prop, text));
    });
}

function tryText(prop: StringProp, text: string): Trial {
  const title = `${describeProp(prop)} ${JSON.stringify(text)}`;
  try {
    return { title, objects: objectsOf(prop.call, { prop, text }) };
  } catch (error) {
    return { title, error: error as Error };
  }
}

/** Each object once, since a text leaves most objects of its app as they were. */
export function distinctObjects(trials: readonly Trial[]): { title: string; object: any }[] {
  const byJson = new Map<string, { title: string; object: any }>();
  for (const { title, objects = [] } of trials) {
    for (const object of objects) byJson.set(JSON.stringify(object), { title, object });
  }
  return [...byJson.values()];
}
