/** A fact that the model keeps under a key, for this case or for all of the customer's cases. */
export interface Note {
  key: string;
  text: string;
  scope: "case" | "customer";
  updatedAt: number;
}
