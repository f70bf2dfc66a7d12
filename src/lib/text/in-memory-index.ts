const SATURATION = 2;
const LENGTH_EFFECT = 0.6;

/** The terms of each of a document's fields. */
export type Fields = readonly (readonly string[])[];

export type Weights = Map<string, number>;

export function addWeight(weights: Weights, term: string, amount: number): void {
  weights.set(term, (weights.get(term) ?? 0) + amount);
}

type Vector = Iterable<readonly [term: string, value: number]>;
type Shape = (value: number) => number;

/** The documents that have one term, in order, and its value in each. */
class Column {
  readonly documents: number[] = [];
  readonly values: number[] = [];

  /** No earlier document may be given after a later one. */
  add(document: number, amount: number): void {
    const last = this.documents.length - 1;
    if (last >= 0 && this.documents[last] === document) this.values[last] = (this.values[last] ?? 0) + amount;
    else {
      this.documents.push(document);
      this.values.push(amount);
    }
  }
}

/** Sparse vectors, one a document, laid out for multiplying a query with all of them. */
export class SparseVectors {
  readonly columns = new Map<string, Column>();

  constructor(readonly size: number) {}

  column(term: string): Column {
    let column = this.columns.get(term);
    if (!column) {
      column = new Column();
      this.columns.set(term, column);
    }
    return column;
  }

  /** `shaped` is applied to each value first. */
  products(query: Vector, shaped: Shape = (value) => value): Float64Array {
    const products = new Float64Array(this.size);
    this.#addProducts(products, query, shaped);
    return products;
  }

  /** The length of each document's vector of `products` with all of these queries. */
  lengthsAfter(queries: Iterable<Vector>, shaped: Shape): Float64Array {
    const [squares, products] = [new Float64Array(this.size), new Float64Array(this.size)];
    for (const query of queries) {
      this.#addProducts(products, query, shaped);
      for (const [term] of query) {
        for (const document of this.columns.get(term)?.documents ?? []) {
          squares[document] = (squares[document] ?? 0) + (products[document] ?? 0) ** 2;
          products[document] = 0;
        }
      }
    }
    return squares.map(Math.sqrt);
  }

  #addProducts(products: Float64Array, query: Vector, shaped: Shape): void {
    for (const [term, weight] of query) {
      const column = this.columns.get(term);
      column?.documents.forEach((document, index) => {
        products[document] = (products[document] ?? 0) + weight * shaped(column.values[index] ?? 0);
      });
    }
  }
}

const saturated = (count: number): number => (count * (SATURATION + 1)) / (count + SATURATION);

/** BM25F over a few thousand short documents, which are known by their place in the list. It never changes. */
export class InMemoryIndex {
  readonly #counts: SparseVectors;

  constructor(documents: readonly Fields[], fieldWeights: readonly number[]) {
    const usualLengths = fieldWeights.map((_weight, field) => {
      const lengths = documents.map((fields) => fields[field]?.length ?? 0).filter(Boolean);
      return lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
    });
    this.#counts = new SparseVectors(documents.length);
    documents.forEach((fields, document) => {
      fieldWeights.forEach((weight, field) => {
        const terms = fields[field] ?? [];
        const each = weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.length) / (usualLengths[field] ?? 1));
        for (const term of terms) this.#counts.column(term).add(document, each);
      });
    });
  }

  has(term: string): boolean {
    return this.#counts.columns.has(term);
  }

  terms(): Iterable<string> {
    return this.#counts.columns.keys();
  }

  /** The inverse document frequency. */
  rarity(term: string): number {
    const holders = this.#counts.columns.get(term)?.documents.length ?? 0;
    return Math.log(1 + (this.#counts.size - holders + 0.5) / (holders + 0.5));
  }

  /** Every document's score for these terms and their weights. */
  scores(query: Weights): Float64Array {
    const weighted = [...query].map(([term, weight]) => [term, weight * this.rarity(term)] as const);
    return this.#counts.products(weighted, saturated);
  }
}
