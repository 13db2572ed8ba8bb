import {
  Alert, AppBar, Autocomplete, Avatar, Badge, Box, Breadcrumbs, Button, Card, CardContent, CardMedia, Chip, Container,
  CssBaseline, Drawer, Grid, MenuItem, Pagination, PaginationItem, Paper, Rating, Skeleton, Stack, Table, TableBody,
  TableCell, TableRow, TextField, ThemeProvider, Toolbar, Tooltip, Typography, createTheme,
} from "@mui/material";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { Link, Outlet, RouterProvider, createBrowserRouter, useLocation, useParams } from "react-router";
import { api, departments, money, track } from "./services.js";

function useApi(path) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    let wanted = true;
    const keep = (result) => wanted && setAnswer({ path, ...result });
    api(path).then((data) => keep({ data }), (error) => keep({ error }));
    return () => { wanted = false; };
  }, [path]);
  return answer.path === path ? answer : {};
}

function Loaded({ path, children }) {
  const { data, error } = useApi(path);
  if (error) return <Alert severity="error">Something went wrong.</Alert>;
  return data ? children(data) : <Skeleton variant="rectangular" height={160} />;
}

function Tiles({ products }) {
  return (
    <Grid container spacing={2}>
      {products.map((product) => (
        <Grid key={product.href} size={3}>
          <Card>
            <CardMedia component="img" height="120" image={product.photo} alt="" />
            <CardContent><Link to={product.href}>{product.name}</Link></CardContent>
          </Card>
        </Grid>
      ))}
    </Grid>
  );
}

function Catalogue() {
  const page = Number(useParams().page);
  const item = (props) => props.type === "page"
    ? <PaginationItem component={Link} to={`/catalogue/${props.page}`} {...props} />
    : <PaginationItem {...props} />;
  return (
    <Loaded path={`/api/catalogue/${page}`}>
      {(listing) => (
        <section className="listing">
          <Tiles products={listing.products} />
          <Pagination page={page} count={listing.last} siblingCount={4} renderItem={item} />
        </section>
      )}
    </Loaded>
  );
}

function Reviews({ reviews }) {
  return (
    <Stack className="reviews" spacing={1}>
      {reviews.map((review, index) => (
        <Paper key={index} sx={{ p: 2 }}>
          <Avatar>{review.text[0]}</Avatar>
          <Rating value={review.stars} readOnly />
          <Typography className="review">{review.text}</Typography>
        </Paper>
      ))}
    </Stack>
  );
}

function Product() {
  return (
    <Loaded path={`/api/products/${useParams().id}`}>
      {(product) => (
        <article>
          <Breadcrumbs><Link to="/catalogue/1">Catalogue</Link><span>{product.name}</span></Breadcrumbs>
          <img src={product.photo} width="320" height="320" alt="" />
          <Typography variant="h4" component="h1">{product.name}</Typography>
          <Typography className="price" variant="h6" component="p">{money(product.price)}</Typography>
          {product.tags.map((tag) => <Chip key={tag} className="keyword" label={tag} />)}
          <TextField select label="Quantity" defaultValue={1} size="small">
            {[1, 2, 3].map((count) => <MenuItem key={count} value={count}>{count}</MenuItem>)}
          </TextField>
          <Button variant="contained" onClick={() => track("add")}>Add to basket</Button>
          <Table size="small">
            <TableBody>
              {product.specs.map(({ label, value }) => (
                <TableRow key={label}><TableCell>{label}</TableCell><TableCell>{value}</TableCell></TableRow>
              ))}
            </TableBody>
          </Table>
          <Loaded path={product.reviews}>{(data) => <Reviews reviews={data.reviews} />}</Loaded>
          <Tiles products={product.related} />
        </article>
      )}
    </Loaded>
  );
}

function Layout() {
  const [basketOpen, setBasketOpen] = useState(false);
  const { pathname } = useLocation();
  useEffect(() => track("view"), [pathname]);
  return (
    <ThemeProvider theme={theme}>
      <CssBaseline />
      <AppBar position="static">
        <Toolbar>
          {departments.map((name) => <Button key={name} color="inherit">{name}</Button>)}
          <Autocomplete options={departments} sx={{ width: 200 }} renderInput={(props) => <TextField {...props} />} />
          <Tooltip title="Your basket">
            <Badge badgeContent={0}><Button color="inherit" onClick={() => setBasketOpen(true)}>Basket</Button></Badge>
          </Tooltip>
        </Toolbar>
      </AppBar>
      <Drawer open={basketOpen} onClose={() => setBasketOpen(false)}><Box sx={{ p: 4 }}>Empty</Box></Drawer>
      <Container><Outlet /></Container>
    </ThemeProvider>
  );
}

const theme = createTheme({ palette: { primary: { main: "#245" } } });
const routes = [{ path: "/catalogue/:page", element: <Catalogue /> }, { path: "/product/:id", element: <Product /> }];
const router = createBrowserRouter([{ element: <Layout />, children: routes }]);
createRoot(document.getElementById("app")).render(<RouterProvider router={router} />);
