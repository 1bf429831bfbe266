// The café's badge.
export const PriceBadge = ({ price }: { price: number }) => <b className="badge">{formatPrice(price)}</b>;

function formatPrice(price: number): string {
  return price.toFixed(2);
}
