/* eslint-disable no-bitwise -- the compiler's API describes types with bit flags */
import { join } from 'path';
import ts from 'typescript';

/** One step into an argument. A map has strings in two places. */
export type Step = { readonly prop: string; readonly struct: string } | 'item' | 'mapKey' | 'mapValue';

/** A place where the public API takes a string. */
export interface StringProp {
  /** Such as `new Calico` or `CalicoRule.allow`. */
  readonly call: string;
  readonly argument: number;
  readonly steps: readonly Step[];
}

/** Reads the library's types, so that a new prop is found without anybody listing it. */
export function findStringProps(): StringProp[] {
  const index = join(__dirname, '../../src/index.ts');
  const program = ts.createProgram([index], {
    lib: ['lib.es5.d.ts'],
    types: [],
    moduleResolution: ts.ModuleResolutionKind.Node10,
  });
  const checker = program.getTypeChecker();

  const stepsToStrings = (type: ts.Type): Step[][] => {
    const under = (step: Step, inner: ts.Type) => stepsToStrings(inner).map((steps) => [step, ...steps]);
    if (type.flags & (ts.TypeFlags.String | ts.TypeFlags.Any)) return [[]];
    if (checker.isArrayType(type)) return under('item', type.getNumberIndexType()!);
    const valueType = type.getStringIndexType();
    if (valueType) return [['mapKey'], ...under('mapValue', valueType)];
    const struct = type.symbol?.name;
    const isStruct = type.symbol?.flags & ts.SymbolFlags.Interface && !/^I[A-Z][a-z]/.test(struct);
    if (!isStruct) return [];
    return type.getProperties().flatMap((prop) => under({ prop: prop.name, struct }, checker.getTypeOfSymbol(prop)));
  };

  const propsOf = (className: string, member: ts.ClassElement): StringProp[] => {
    if (!ts.isConstructorDeclaration(member) && !ts.isMethodDeclaration(member)) return [];
    const name = member.name?.getText();
    const isHidden = ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier;
    if (isHidden || name?.startsWith('_')) return [];
    const call = name ? `${className}.${name}` : `new ${className}`;
    return member.parameters.flatMap((parameter, argument) => {
      const paths = stepsToStrings(checker.getTypeAtLocation(parameter));
      return paths.map((steps) => ({ call, argument, steps }));
    });
  };

  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(index)!)!)
    .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
    .flatMap((symbol) => symbol.declarations!.filter(ts.isClassDeclaration))
    .flatMap(({ name, members }) => members.flatMap((member) => propsOf(name!.text, member)));
}

export function describeProp({ call, argument, steps }: StringProp): string {
  return [`${call}(${argument})`, ...steps.map((step) => (typeof step === 'string' ? step : step.prop))].join(' ');
}
